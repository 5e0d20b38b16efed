package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

// A block volume is a folder with this file in it, so that it is copied like any other.
const imageName = "/disk.img"

// The group that udev gives disks to on most nodes.
const diskGroup = 6

type device struct {
	loop    string
	targets map[string]bool
}

var (
	devices     = map[string]*device{}
	devicesLock sync.Mutex
)

func (d *driver) nodePath(id string) string { return d.path(id) + ".device" }

func (d *driver) sizeImage(id string, size int64) error {
	image, err := os.OpenFile(d.path(id)+imageName, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer image.Close()
	return image.Truncate(size)
}

func losetup(args ...string) (string, error) {
	output, err := exec.Command("/usr/sbin/losetup", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("losetup: %w: %s", err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// makeNode gives the loop device a node of our own, so that nothing in this machine's /dev changes hands.
func makeNode(node, loop string) error {
	var stat syscall.Stat_t
	if err := syscall.Stat(loop, &stat); err != nil {
		return err
	}
	os.Remove(node)
	if err := syscall.Mknod(node, syscall.S_IFBLK, int(stat.Rdev)); err != nil {
		return err
	}
	if err := os.Chown(node, 0, diskGroup); err != nil {
		return err
	}
	return os.Chmod(node, 0o660)
}

func (d *driver) publishDevice(id, target string) error {
	devicesLock.Lock()
	defer devicesLock.Unlock()
	if devices[id] == nil {
		loop, err := losetup("--find", "--show", d.path(id)+imageName)
		if err != nil {
			return err
		}
		if err := makeNode(d.nodePath(id), loop); err != nil {
			losetup("--detach", loop)
			return err
		}
		devices[id] = &device{loop, map[string]bool{}}
	}
	devices[id].targets[target] = true
	if err := os.WriteFile(target, nil, 0o600); err != nil {
		return err
	}
	return syscall.Mount(d.nodePath(id), target, "", syscall.MS_BIND, "")
}

// releaseDevice detaches the loop device once no pod has it.
func (d *driver) releaseDevice(id, target string) error {
	devicesLock.Lock()
	defer devicesLock.Unlock()
	attached := devices[id]
	if attached == nil {
		return nil
	}
	if delete(attached.targets, target); len(attached.targets) > 0 {
		return nil
	}
	if _, err := losetup("--detach", attached.loop); err != nil {
		return err
	}
	delete(devices, id)
	return os.Remove(d.nodePath(id))
}
