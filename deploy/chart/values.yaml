# Build it from deploy/Dockerfile, and push it to your own registry.
image: registry.example/bumpgate:0.1.0

# A Secret of yours whose keys become variables: BUMPGATE_DATABASE_URL, BUMPGATE_SERVER_TOKEN,
# BUMPGATE_WEBHOOK_SECRET, the forge's, and any that `config` grants.
secret: bumpgate

# The operator's settings, as docs/server.md has them.
config: ""

server:
  # For the state of `watch`. Everything else is in PostgreSQL.
  storage: 1Gi
  resources:
    requests:
      cpu: 100m
      memory: 128Mi

worker:
  replicas: 2
  jobs: 1
  # One built on `image`, with the toolchains of your projects. Empty for `image` itself.
  image: ""
  resources:
    requests:
      cpu: "1"
      memory: 2Gi

# Longer than `drain` in the settings.
terminationGracePeriodSeconds: 80
