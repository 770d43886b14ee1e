lever_test_program(sprawl program lever::lever programs/sprawl.c)
