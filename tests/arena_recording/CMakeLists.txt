warplog_tests(LABELS threads LIBRARIES warplog)
