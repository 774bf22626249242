cmake_minimum_required(VERSION 3.21)
project(swarmlf_examples LANGUAGES CXX)

# The library is all headers, so it is only as fast as the program's own build type.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(SWARMLF_CHECKOUT "" CACHE PATH "A source tree to use in place of an installed swarmlf")
if(SWARMLF_CHECKOUT)
  add_subdirectory(${SWARMLF_CHECKOUT} swarmlf)
else()
  find_package(swarmlf REQUIRED)
endif()

foreach(example plfa slf pslf predict recommend)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE swarmlf::swarmlf)
endforeach()
