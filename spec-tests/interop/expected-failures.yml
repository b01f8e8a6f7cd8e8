# The checks of the official conformance suite that a provider fails, and why. R-numbers are SPEC.md's.
server:
  # R7.9: any Origin is refused, a local one too.
  - dns-rebinding-protection:localhost-host-valid-accepted
  # R7.5: the protocol keeps `ping`, which MCP 2026-07-28 removed.
  - server-stateless:sep-2575-http-server-method-not-found-404-ping
  # R7.23: the suite's subscription does not name ambient://current, so it is refused.
  - server-stateless:sep-2575-server-sends-subscription-ack
  - server-stateless:sep-2575-server-tags-subscription-id
  # R7.19: these need diagnostic tools of the suite's own, and a provider has only `context_current`.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  # R7.16: a provider has no prompts.
  - caching:sep-2549-prompts-list-caching-hints
