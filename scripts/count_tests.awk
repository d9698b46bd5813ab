# Reads CTest's log, names each cmocka test that was skipped, and counts them all.
/^[0-9]+\/[0-9]+ Test: / { program = $3; program_failures = 0 }
/\[ RUN      \] / { running = $NF }
running == "" && !/^Test (Failed|Fail Reason)/ { next }
/\[       OK \] / { passed++; running = "" }
/\[  SKIPPED \] / { print "Skipped: " program ": " running; skipped++; running = "" }
/\[  (FAILED |ERROR  ) \] [^ ]+$/ { failed++; program_failures++; running = "" }
# A program can also crash, time out, or fail a sanitizer's check as it exits.
/^Test (Failed|Fail Reason)/ { failed += !program_failures; running = "" }
END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }
