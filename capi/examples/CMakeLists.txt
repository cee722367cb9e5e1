cmake_minimum_required(VERSION 3.20)
project(examples C)

find_package(Vulkan REQUIRED)
find_package(wavelift 0.1 REQUIRED)

add_executable(saxpy saxpy.c gpu.c)
# wavelift::shared is the other choice.
target_link_libraries(saxpy wavelift::static Vulkan::Vulkan)

add_executable(draw draw.c canvas.c gpu.c)
target_link_libraries(draw wavelift::static Vulkan::Vulkan)
