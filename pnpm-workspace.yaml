packages: [packages/*]
verifyDepsBeforeRun: install
allowBuilds: { "@parcel/watcher": false, "@swc/core": false, esbuild: false, unrs-resolver: false }
