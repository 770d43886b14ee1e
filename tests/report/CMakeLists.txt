lever_test_program(naps program lever::lever naps.c)
