nodeRed:
  secret: ${file:secret.txt}
  token: an-admin-token
servers:
  home:
