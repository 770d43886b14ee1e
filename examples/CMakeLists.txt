add_executable(cache cache.c)
target_link_libraries(cache PRIVATE Threads::Threads)

add_executable(mandelbrot mandelbrot.c)
target_link_libraries(mandelbrot PRIVATE lever::lever Threads::Threads)

find_package(ZLIB REQUIRED)
add_executable(compress compress.c)
target_link_libraries(compress PRIVATE lever::lever ZLIB::ZLIB Threads::Threads)
