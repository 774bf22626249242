find_package(Threads REQUIRED)
set(stored ${PROJECT_SOURCE_DIR}/tests/stored)

add_executable(swarmlf_tests main.cpp fitting.cpp lists.cpp sampling.cpp serving.cpp)
# Two units, each with the whole library, which shows that such units link.
set_target_properties(swarmlf_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)
target_link_libraries(swarmlf_tests PRIVATE swarmlf Threads::Threads)
target_compile_options(swarmlf_tests PRIVATE ${own_options})
target_compile_definitions(swarmlf_tests PRIVATE STORED_FOLDER="${stored}")
add_test(NAME fitting COMMAND swarmlf_tests fitting)
add_test(NAME lists COMMAND swarmlf_tests lists)
add_test(NAME sampling COMMAND swarmlf_tests sampling)
add_test(NAME serving COMMAND swarmlf_tests serving)
# A test may ask for more threads than there are cores, where spinning only wastes time.
set_tests_properties(fitting lists sampling serving PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

add_executable(scheduling scheduling.cpp)
target_link_libraries(scheduling PRIVATE swarmlf Threads::Threads)
target_compile_options(scheduling PRIVATE ${own_options})
add_test(NAME scheduling COMMAND scheduling)

if(SWARMLF_FUZZER)
  add_executable(fuzz_model fuzz_model.cpp)
  target_link_libraries(fuzz_model PRIVATE swarmlf)
  target_compile_options(fuzz_model PRIVATE ${own_options} -fsanitize=fuzzer)
  target_link_options(fuzz_model PRIVATE -fsanitize=fuzzer)
  file(COPY ${stored}/version-1.swarmlf DESTINATION corpus)
  add_test(NAME fuzzing COMMAND fuzz_model corpus -seed=1 -runs=3000)
endif()
