/* Follows a kernel's source, so that assertions can ask for the parameters of its entries. */
template <int...> struct autotune_sizes;

/* A pointer has the size 0 here. */
template <class autotune_T> struct autotune_parameter {
	static constexpr int autotune_size = sizeof(autotune_T);
	typedef autotune_T autotune_element;
};
template <class autotune_T> struct autotune_parameter<autotune_T *> {
	static constexpr int autotune_size = 0;
	typedef autotune_T autotune_element;
};
template <class autotune_T>
struct autotune_parameter<const autotune_T *> : autotune_parameter<autotune_T *> {
};
template <class autotune_T>
struct autotune_parameter<volatile autotune_T *> : autotune_parameter<autotune_T *> {
};
template <class autotune_T>
struct autotune_parameter<const volatile autotune_T *> : autotune_parameter<autotune_T *> {
};

template <int autotune_N, class... autotune_T> struct autotune_nth : autotune_parameter<char> {
};
template <int autotune_N, class autotune_F, class... autotune_T>
struct autotune_nth<autotune_N, autotune_F, autotune_T...>
    : autotune_nth<autotune_N - 1, autotune_T...> {
};
template <class autotune_F, class... autotune_T>
struct autotune_nth<0, autotune_F, autotune_T...> : autotune_parameter<autotune_F> {
};

template <class> struct autotune_entry;
template <class... autotune_T> struct autotune_entry<void (*)(autotune_T...)> {
	typedef autotune_sizes<autotune_parameter<autotune_T>::autotune_size...> autotune_takes;
	template <int autotune_N> using autotune_at = autotune_nth<autotune_N, autotune_T...>;
};

template <class, class> struct autotune_same {
	static constexpr int autotune_is = 0;
};
template <class autotune_T> struct autotune_same<autotune_T, autotune_T> {
	static constexpr int autotune_is = 1;
};
