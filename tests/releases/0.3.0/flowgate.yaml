# Every key that 0.3.0 has, besides those in ../0.1.0/ and ../0.2.1/. The secrets are test-only.
publicUrl: https://mcp.example.com
trustedProxies: 127.0.0.1
timeZone: Europe/Berlin
store: data
storeKey:
  - the-new-store-key-for-tests-0123456789abcdef
  - the-old-store-key-for-tests-0123456789abcdef
console:
  groups: admin, parents
signIn:
  providers:
    ha:
      kind: home-assistant
      url: https://ha.example.com
      admit: { user: family }
      recheck: false
connections:
  jellyfin:
    kind: token
    name: Jellyfin
    help: Dashboard, API keys
    nodeReds: garage
  spotify:
    kind: oauth
    name: Spotify
    authorizeUrl: https://accounts.example.com/authorize
    tokenUrl: https://accounts.example.com/api/token
    revokeUrl: https://accounts.example.com/api/revoke
    clientId: flowgate
    clientSecret: a-client-secret-for-tests
    clientAuth: basic
    scopes: [user-read-playback-state, user-modify-playback-state]
  ha:
    kind: home-assistant
    url: https://ha.example.com
    fetchUrl: http://127.0.0.1:8123
nodeRed:
  url: http://127.0.0.1:1880
  secret: a-shared-secret-for-tests-0123456789abcdef
nodeReds:
  garage:
    url: http://127.0.0.1:1881
    secret: another-shared-secret-for-tests-0123456789
    prefix: garage_
mcpServers:
  ha:
    url: http://127.0.0.1:8123/api/mcp/assist
    prefix: ha_
    connection: ha
    listAs: ada
    pin: false
    tools:
      HassTurnOff:
        groups: family
        rules:
          - { argument: name, notIn: [Hall light, TV], approvers: [parents] }
  notes:
    url: http://127.0.0.1:3001/mcp
    servers: home
    headers:
      Authorization: Bearer a-token-for-tests-0123456789abcdef
    views: true
    pollSeconds: 60
    tools:
      search:
      notes.add:
        title: Add a note
        description: Adds a note to the family's list.
        schema: { text: { type: string } }
        rules:
          - { calls: 20, per: hour }
limits:
  keptBytes: 268435456
  keptBytesPerCaller: 33554432
servers:
  home:
    auth: { signIn: true }
    access: { defaultGroups: family }
    pageCharacters: 30000
    httpTools:
      buy:
        route: POST /buy
        title: Buy something
        description: Buy from the shop.
        schema: { euros: { type: number } }
        rules:
          - { during: "22:00-07:00", groups: [parents] }
          - { during: "20:00-07:00", days: sun-thu }
          - { calls: 2, per: day, approvers: [parents] }
          - { argument: euros, total: 20, per: week }
      readings:
        route: GET /readings
        readOnly: true
        view: chart
      export:
        route: GET /export
        file: true
        oneAtATime: true
