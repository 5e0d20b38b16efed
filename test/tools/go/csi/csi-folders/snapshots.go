package main

import (
	"context"
	"os"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// While a volume holds a file of this name, its snapshots fail.
const failureMarker = ".fail-snapshots"

func (d *driver) snapshot(volume, id, group string) (*csi.Snapshot, error) {
	if _, err := os.Stat(d.path(volume) + "/" + failureMarker); err == nil {
		return nil, status.Error(codes.Internal, "the storage is out of snapshot space")
	}
	if err := d.require(volume); err != nil {
		return nil, err
	}
	size := recordOf(volume).size
	if err := reserve(id, record{size, volume, group}); err != nil {
		return nil, err
	}
	return &csi.Snapshot{
		SnapshotId: id, SourceVolumeId: volume, GroupSnapshotId: group, SizeBytes: size,
		CreationTime: timestamppb.Now(), ReadyToUse: true,
	}, d.copyFolder(volume, id)
}

func (d *driver) CreateSnapshot(_ context.Context, request *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	snapshot, err := d.snapshot(request.SourceVolumeId, request.Name, "")
	return &csi.CreateSnapshotResponse{Snapshot: snapshot}, err
}

func (d *driver) DeleteSnapshot(_ context.Context, request *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	if group := recordOf(request.SnapshotId).group; group != "" {
		return nil, status.Errorf(codes.InvalidArgument, "%s can go only with its group %s", request.SnapshotId, group)
	}
	return &csi.DeleteSnapshotResponse{}, d.remove(request.SnapshotId)
}

var groups sync.Map

func (d *driver) GroupControllerGetCapabilities(context.Context, *csi.GroupControllerGetCapabilitiesRequest) (*csi.GroupControllerGetCapabilitiesResponse, error) {
	rpc := &csi.GroupControllerServiceCapability_RPC{
		Type: csi.GroupControllerServiceCapability_RPC_CREATE_DELETE_GET_VOLUME_GROUP_SNAPSHOT,
	}
	return &csi.GroupControllerGetCapabilitiesResponse{Capabilities: []*csi.GroupControllerServiceCapability{
		{Type: &csi.GroupControllerServiceCapability_Rpc{Rpc: rpc}},
	}}, nil
}

func (d *driver) CreateVolumeGroupSnapshot(_ context.Context, request *csi.CreateVolumeGroupSnapshotRequest) (*csi.CreateVolumeGroupSnapshotResponse, error) {
	group := &csi.VolumeGroupSnapshot{GroupSnapshotId: request.Name, CreationTime: timestamppb.Now(), ReadyToUse: true}
	for _, volume := range request.SourceVolumeIds {
		snapshot, err := d.snapshot(volume, request.Name+"-"+volume, request.Name)
		if err != nil {
			return nil, err
		}
		group.Snapshots = append(group.Snapshots, snapshot)
	}
	groups.Store(request.Name, group)
	return &csi.CreateVolumeGroupSnapshotResponse{GroupSnapshot: group}, nil
}

func (d *driver) GetVolumeGroupSnapshot(_ context.Context, request *csi.GetVolumeGroupSnapshotRequest) (*csi.GetVolumeGroupSnapshotResponse, error) {
	group, found := groups.Load(request.GroupSnapshotId)
	if !found {
		return nil, status.Errorf(codes.NotFound, "%s does not exist", request.GroupSnapshotId)
	}
	return &csi.GetVolumeGroupSnapshotResponse{GroupSnapshot: group.(*csi.VolumeGroupSnapshot)}, nil
}

func (d *driver) DeleteVolumeGroupSnapshot(_ context.Context, request *csi.DeleteVolumeGroupSnapshotRequest) (*csi.DeleteVolumeGroupSnapshotResponse, error) {
	for _, id := range request.SnapshotIds {
		if err := d.remove(id); err != nil {
			return nil, err
		}
	}
	groups.Delete(request.GroupSnapshotId)
	return &csi.DeleteVolumeGroupSnapshotResponse{}, nil
}
