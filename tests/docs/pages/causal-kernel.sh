# shellcheck shell=bash
# network: own
needs redis-server redis-benchmark redis-cli ip
needs_check 'kernel engine'
ip link set lo up
