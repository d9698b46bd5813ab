warplog_tests(LABELS threads)
