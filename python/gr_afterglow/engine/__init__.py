"""The engines that turn a stream into results, their watchers, and the public classes on them."""
