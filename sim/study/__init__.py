"""Many runs: statistics, searches and the answers that commands give. Results are plain frozen records."""
