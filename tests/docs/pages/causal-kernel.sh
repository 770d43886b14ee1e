# shellcheck shell=bash
# network: own
need redis-check-rdb redis-benchmark redis-cli ip
need_kernel_engine
# The server is this program under another name. Debian's package of that name would start a service.
ln -s "$(type -P redis-check-rdb)" "$PREFIX/bin/redis-server"
ip link set lo up
