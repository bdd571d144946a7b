import os

project = "Squares"
# Your own site has the two values themselves here.
host, embed = os.environ["FORKYARD_URL"], os.environ["FORKYARD_EMBED"]
html_js_files = [(f"{host}/embed.js", {"data-embed": embed, "defer": "defer"})]
