# The server of walkthrough.sh. It needs no Node-RED and no sign-in.
servers:
  files:
    allow: [read_file] # echo_tool is turned on below, but is not listed here, so it does not exist
    builtins:
      read_file: { root: files }
      echo_tool: {}
