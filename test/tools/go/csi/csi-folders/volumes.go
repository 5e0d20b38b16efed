package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func (d *driver) path(id string) string { return filepath.Join(d.root, filepath.Base(id)) }

// copyFolder makes the copy appear whole or not at all, so that a repeated call is harmless.
func (d *driver) copyFolder(from, to string) error {
	if _, err := os.Stat(d.path(to)); err == nil {
		return nil
	}
	partial := d.path(to) + ".partial"
	os.RemoveAll(partial)
	if output, err := exec.Command("cp", "-a", d.path(from), partial).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return os.Rename(partial, d.path(to))
}

func (d *driver) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	response := &csi.ControllerGetCapabilitiesResponse{}
	for _, rpc := range []csi.ControllerServiceCapability_RPC_Type{
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME,
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT,
		csi.ControllerServiceCapability_RPC_CLONE_VOLUME,
	} {
		response.Capabilities = append(response.Capabilities, &csi.ControllerServiceCapability{
			Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: rpc}},
		})
	}
	return response, nil
}

// A class with the parameter `sized: "true"` gets a tmpfs of the size asked for, so that a volume can fill up.
func (d *driver) CreateVolume(_ context.Context, request *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	id, source, size := request.Name, request.VolumeContentSource, request.CapacityRange.GetRequiredBytes()
	from := source.GetSnapshot().GetSnapshotId() + source.GetVolume().GetVolumeId()
	if from != "" {
		if err := d.require(from); err != nil {
			return nil, err
		}
		if size > 0 && size < recordOf(from).size {
			return nil, status.Errorf(codes.OutOfRange, "%s is larger than %d bytes", from, size)
		}
	}
	err := reserve(id, record{size: size, source: from})
	if err != nil {
		return nil, err
	}
	if from != "" {
		err = d.copyFolder(from, id)
	} else if err = os.MkdirAll(d.path(id), 0o755); err == nil && request.Parameters["sized"] == "true" {
		err = syscall.Mount("tmpfs", d.path(id), "tmpfs", 0, fmt.Sprintf("size=%d,mode=755", size))
	}
	if err == nil && request.VolumeCapabilities[0].GetBlock() != nil {
		err = d.sizeImage(id, size)
	}
	return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: id, CapacityBytes: size, ContentSource: source}}, err
}

func (d *driver) DeleteVolume(_ context.Context, request *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	syscall.Unmount(d.path(request.VolumeId), 0)
	return &csi.DeleteVolumeResponse{}, d.remove(request.VolumeId)
}

func (d *driver) ValidateVolumeCapabilities(_ context.Context, request *csi.ValidateVolumeCapabilitiesRequest) (*csi.ValidateVolumeCapabilitiesResponse, error) {
	confirmed := &csi.ValidateVolumeCapabilitiesResponse_Confirmed{VolumeCapabilities: request.VolumeCapabilities}
	return &csi.ValidateVolumeCapabilitiesResponse{Confirmed: confirmed}, d.require(request.VolumeId)
}

func (d *driver) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	name, err := os.Hostname()
	return &csi.NodeGetInfoResponse{NodeId: name}, err
}

func (d *driver) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	return &csi.NodeGetCapabilitiesResponse{}, nil
}

func (d *driver) NodePublishVolume(_ context.Context, request *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	target := request.TargetPath
	syscall.Unmount(target, 0)
	if request.VolumeCapability.GetBlock() != nil {
		return &csi.NodePublishVolumeResponse{}, d.publishDevice(request.VolumeId, target)
	}
	err := os.MkdirAll(target, 0o750)
	if err == nil {
		err = syscall.Mount(d.path(request.VolumeId), target, "", syscall.MS_BIND, "")
	}
	if err == nil && request.Readonly {
		err = syscall.Mount("", target, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, "")
	}
	return &csi.NodePublishVolumeResponse{}, err
}

func (d *driver) NodeUnpublishVolume(_ context.Context, request *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	syscall.Unmount(request.TargetPath, 0)
	if err := os.Remove(request.TargetPath); err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	return &csi.NodeUnpublishVolumeResponse{}, d.releaseDevice(request.VolumeId, request.TargetPath)
}
