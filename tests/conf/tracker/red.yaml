_target_: tests.clips.RedTracker
confidence: 1.0
