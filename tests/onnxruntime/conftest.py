from benchmarks.plugin import sessions

sessions.silence_log()
