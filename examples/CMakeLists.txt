add_executable(mandelbrot mandelbrot.c)
target_link_libraries(mandelbrot PRIVATE lever::lever Threads::Threads)
