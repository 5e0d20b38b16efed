#!/usr/bin/env bash
# Process 1 of a cluster's namespaces: enter.sh FOLDER NODE_ADDRESS SERVICE_RANGE COMMAND...
# It gives the node its own network and system folders, then runs the command. When it exits, the kernel ends every
# process in here and drops every mount.
set -eu
[ $$ = 1 ] || { echo 'enter.sh would change this machine. Use `npm run cluster`.' >&2; exit 2; }
folder=$1 address=$2 services=$3
shift 3

prepare() {
  PATH=$PATH:/usr/sbin:/sbin
  echo node1 >/proc/sys/kernel/hostname
  mount -t tmpfs none /run
  for target in /var/log /var/lib/cni /var/lib/kubelet; do
    mkdir -p "$folder/root$target" "$target"
    mount --bind "$folder/root$target" "$target"
  done

  # No namespace covers these settings, and the kubelet would change them for the whole machine.
  for name in kernel/{panic,panic_on_oops,keys/root_maxbytes,keys/root_maxkeys} vm/{overcommit_memory,panic_on_oom}; do
    cat "/proc/sys/$name" >"/run/${name##*/}"
    mount --bind "/run/${name##*/}" "/proc/sys/$name"
  done

  # mount(8) looks for its helpers only in /sbin.
  install -D "$(dirname "$0")/mount.nfs" /run/sbin/mount.nfs
  mkdir "$folder/nfs"
  ln -s "$folder/nfs" /run/nfs
  mount -t overlay none -o lowerdir=/run/sbin:/usr/sbin /usr/sbin
  mount --make-rshared /

  ip -batch - <<END
link set lo up
link add name uplink up type bridge
address add $address/24 dev uplink
route add $services dev uplink
END
  echo 1 >/proc/sys/net/ipv4/ip_forward
}
(prepare)

# Not exec: process 1 has to reap the container runtime's orphans, which bash does and Node does not.
"$@"
exit $?
