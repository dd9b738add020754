nodeRed:
  secret: ${file:secret.txt}
  basicAuth: { username: proxy, password: a password }
servers:
  home:
