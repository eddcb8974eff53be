# Sources and tests to fold into the lists of the other makefiles.
