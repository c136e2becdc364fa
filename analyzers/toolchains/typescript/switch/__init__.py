"""TypeScript and JavaScript on the switch route."""
