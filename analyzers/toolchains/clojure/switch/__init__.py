"""Clojure on the switch route: a warm JVM loads the project again, with one form compiled anew."""
