"""What tests, benchmarks and screenshots share: sample photos, and driving the real program."""
