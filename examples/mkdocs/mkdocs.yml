site_name: Squares
theme:
  name: mkdocs
  highlightjs: false  # It would come from a CDN.
extra_javascript:
  # Your own site has the address itself here: https://HOST/embed.js?embed=ID
  - !ENV FORKYARD_SCRIPT
