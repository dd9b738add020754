# Every key of configuration format 1. The two logins that exclude username are in the files beside it.
listen: ${FLOWGATE_LISTEN}
publicUrl: http://${FLOWGATE_LISTEN}
trustedProxies: [127.0.0.1, 172.16.0.0/12]
origins: https://app.example.com
caFile: authority.pem
internal:
  listen: ${FLOWGATE_INTERNAL}
  url: http://${FLOWGATE_INTERNAL}
  token: an-internal-token-for-tests-0123456789abcdef
nodeRed:
  url: ${FLOWGATE_NODE_RED}
  flowUrl: ${FLOWGATE_NODE_RED}
  editorUrl: https://editor.example.com
  secret: ${file:secret.txt}
  username: admin
  password: a password
  flowAuth: { username: flows, password: another password }
  pollSeconds: 0.5
limits:
  bodyBytes: 100000
  resultBytes: 200000
  requestsPerMinute: 500
  callsPerCaller: 10
  callsInFlight: 100
  failedSignInsPerMinute: 30
  registrationsPerMinute: 1
  uploadSeconds: 5
  drainSeconds: 0
  shutdownSeconds: 5
log: { level: info, format: json, arguments: true }
servers:
  home:
    path: my/home
    name: Home
    instructions: Be careful.
    publicUrl: http://${FLOWGATE_LISTEN}
    filterHost: true
    auth:
      issuer: ${FLOWGATE_ISSUER}
      fetchUrl: ${FLOWGATE_ISSUER}
      allowHosts: [keys.example.com]
      clientId: mcp
      audience: [mcp, api]
      advertisedScopes: [openid, groups]
      dcrShim: true
      cimdClients: [https://client.example.com/metadata.json]
      userinfo: true
      debugToken: a-debug-token-for-tests-0123456789abcdef
      debugGroups: [staff, admin]
    access:
      claim: realm.roles
      claimKeys: true
      groups: [staff]
      defaultGroups: [family]
      scopes: [openid]
      stepUp: true
    allow: [light, door, answers, tidy, "home://rooms/{room}", get_flow, read_file, echo_tool]
    builtins:
      get_flow: { groups: [admin], scopes: [use] }
      read_file: { groups: [admin], scopes: [use], root: files, maxBytes: 1000 }
      echo_tool: { groups: [admin], scopes: [use] }
  garage:
    protocol: 2025-06-18
    auth:
      debugToken: a-debug-token-for-tests-0123456789abcdef
