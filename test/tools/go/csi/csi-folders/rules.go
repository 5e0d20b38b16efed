package main

// What a real driver refuses, by the CSI specification. csi-sanity checks most of it.

import (
	"context"
	"log"
	"os"
	"path"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

var requiredFields = map[string][]protoreflect.Name{
	"CreateVolume":               {"name", "volume_capabilities"},
	"DeleteVolume":               {"volume_id"},
	"ValidateVolumeCapabilities": {"volume_id", "volume_capabilities"},
	"CreateSnapshot":             {"name", "source_volume_id"},
	"DeleteSnapshot":             {"snapshot_id"},
	"CreateVolumeGroupSnapshot":  {"name", "source_volume_ids"},
	"GetVolumeGroupSnapshot":     {"group_snapshot_id"},
	"DeleteVolumeGroupSnapshot":  {"group_snapshot_id"},
	"NodePublishVolume":          {"volume_id", "target_path", "volume_capability"},
	"NodeUnpublishVolume":        {"volume_id", "target_path"},
}

// screen refuses an incomplete request, and logs every call that fails.
func screen(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	method := path.Base(info.FullMethod)
	defer func() {
		if err != nil {
			log.Printf("%s failed: %v", method, err)
		}
	}()
	for _, name := range requiredFields[method] {
		message := request.(proto.Message).ProtoReflect()
		if !message.Has(message.Descriptor().Fields().ByName(name)) {
			return nil, status.Errorf(codes.InvalidArgument, "%s is required", name)
		}
	}
	return handle(ctx, request)
}

// A record describes a volume or a snapshot. A folder that a scenario made has the empty one.
type record struct {
	size          int64
	source, group string
}

var records sync.Map

func recordOf(id string) record {
	stored, _ := records.Load(id)
	found, _ := stored.(record)
	return found
}

// reserve lets a call be repeated, but not with other arguments.
func reserve(id string, wanted record) error {
	if stored, _ := records.LoadOrStore(id, wanted); stored != wanted {
		return status.Errorf(codes.AlreadyExists, "%s exists with another size or source", id)
	}
	return nil
}

func (d *driver) require(id string) error {
	if _, err := os.Stat(d.path(id)); err != nil {
		return status.Errorf(codes.NotFound, "%s does not exist", id)
	}
	return nil
}

func (d *driver) remove(id string) error {
	records.Delete(id)
	return os.RemoveAll(d.path(id))
}
