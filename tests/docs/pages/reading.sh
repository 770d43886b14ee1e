# shellcheck shell=bash
traces trace.lever client.lever server.lever
echo '[{"ph":"X","pid":1,"tid":1,"name":"long","ts":0,"dur":5000000}]' | gzip >huge.json.gz
