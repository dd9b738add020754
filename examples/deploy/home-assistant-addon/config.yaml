name: flowgate
version: 0.3.0
slug: flowgate
description: Turns Node-RED flows into MCP tools, with sign-in and a gate on every tool
arch: [aarch64, amd64]
init: false
# Calls in flight may finish, and the store is backed up.
timeout: 120
watchdog: http://[HOST]:8781/healthz

ingress: true
ingress_port: 8781
panel_icon: mdi:gate
ports:
  8780/tcp: null

# The default role only reads where Home Assistant and the Node-RED add-on are.
hassio_api: true
hassio_role: default
# For Home Assistant's own address, and who its administrators are.
homeassistant_api: true
map:
  - type: app_config
    read_only: true

backup_pre: flowgate-addon backup
backup_exclude:
  - live-store*

options:
  public_url: ""
  node_red_username: ""
  node_red_password: ""
  install_nodes: true
schema:
  public_url: str?
  node_red_username: str?
  node_red_password: password?
  install_nodes: bool
  home_assistant_url: str?
  certificate_name: str?
  http_node_username: str?
  http_node_password: password?
