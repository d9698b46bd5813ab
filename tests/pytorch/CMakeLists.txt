warplog_tests()
