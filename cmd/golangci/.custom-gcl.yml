# Copy this file to your repository and run "golangci-lint custom". That builds
# ./custom-gcl, which is golangci-lint with fixfloor in it.
version: v2.15.0
plugins:
  - module: github.com/fixfloor/fixfloor
    import: github.com/fixfloor/fixfloor/cmd/golangci
    # Or, in place of the version, a checkout:  path: ../fixfloor
    version: latest
