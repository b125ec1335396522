cd /vm
mkfs.ext4 -q -d config config.img 8M
truncate -s 4G data.img
mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 data.img
truncate -s 1G spare.img raw.img

disks=()
for disk in /disk/root.img,snapshot=on data.img spare.img raw.img config.img; do
  name=$(basename "${disk%%.img*}")
  disks+=(-drive "file=$disk,id=$name,if=none,format=raw,cache=unsafe" -device "virtio-blk-pci,drive=$name,serial=$name")
done

console=/logs/vm1.console.log
until grep -qs lab-setup $console; do
  rm -f $console
  # With more threads than the machine has cores, Go programs spend their time waking each other.
  TMPDIR=/vm qemu-system-x86_64 -accel tcg,thread=multi -cpu Nehalem -m 4G -smp 8,sockets=2,cores=2,threads=2 \
    -object memory-backend-ram,id=m0,size=2G -numa node,memdev=m0,cpus=0-3 \
    -object memory-backend-ram,id=m1,size=2G -numa node,memdev=m1,cpus=4-7 \
    -nodefaults -display none -serial "file:$console" -device virtio-rng-pci "${disks[@]}" \
    -netdev tap,id=net,ifname=vm1,script=no,downscript=no -device virtio-net-pci,netdev=net,romfile= \
    -kernel /guest/boot/vmlinuz-* -initrd /guest/boot/initrd.img-* \
    -append 'root=/dev/vda rw console=ttyS0 net.ifnames=0 quiet no_timer_check mitigations=off systemd.setenv=GOMAXPROCS=2' &
  # Now and then the emulator dies, or the guest's timers do not start and its boot hangs for good.
  for _ in $(seq 150); do
    sleep 1
    kill -0 $! && ! grep -qs -e lab-setup -e 'detected stalls' -e 'Kernel panic' $console || break
  done
  grep -qs lab-setup $console || { echo "The boot failed:"; tail $console; kill -9 $!; wait; } || true
done
wait
