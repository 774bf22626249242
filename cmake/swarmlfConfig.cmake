# Defines swarmlf::swarmlf. It uses OpenMP where the compiler has it, unless SWARMLF_OPENMP is off.
if(TARGET swarmlf::swarmlf)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/swarmlfTargets.cmake")

if(SWARMLF_OPENMP OR NOT DEFINED SWARMLF_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(swarmlf::swarmlf INTERFACE OpenMP::OpenMP_CXX)
  elseif(NOT swarmlf_FIND_QUIETLY)
    message(STATUS "The compiler has no OpenMP, so swarmlf will run on one thread")
  endif()
endif()
