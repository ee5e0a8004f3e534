// What clang compiles to make a precompiled header. It is here, not in the cache, because dependency files name it.
