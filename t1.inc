# Additions to the lists in Makefile.am.
