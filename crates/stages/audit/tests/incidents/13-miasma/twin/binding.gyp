{ "targets": [{ "target_name": "addon", "sources": ["addon.cc"], "include_dirs": ["<!(node -p \"require('addon-api').include\")"] }] }
