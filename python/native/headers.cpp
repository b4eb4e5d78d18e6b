// A user's library calls the function that is named for the headers that it was compiled with. With
// other headers it does not load, and so none of its code runs on types of another layout.

extern "C" __attribute__((visibility("default"))) void HONE_HEADERS() {}
