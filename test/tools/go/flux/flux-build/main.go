// Prints, as a JSON list, what Flux would apply from one cluster's folder. Generating, building and substituting are
// Flux's own code. The steps around them are those of kustomize-controller, with a map in place of the cluster.
//
//	flux-build REPOSITORY PATH
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/fluxcd/pkg/kustomize"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type object = map[string]any

// cluster serves the ConfigMaps and Secrets that have been applied so far.
type cluster struct {
	client.Client
	applied map[string]object
}

func (c cluster) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := "ConfigMap"
	if _, isSecret := into.(*corev1.Secret); isSecret {
		kind = "Secret"
	}
	found, ok := c.applied[kind+"/"+key.String()]
	if !ok {
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind}, key.Name)
	}
	found = runtime.DeepCopyJSON(found)
	plain, _, _ := unstructured.NestedStringMap(found, "stringData")
	for name, value := range plain {
		must(unstructured.SetNestedField(found, base64.StdEncoding.EncodeToString([]byte(value)), "data", name))
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(found, into)
}

func main() {
	repository := os.Args[1]
	state := cluster{applied: map[string]object{}}
	queue := []unstructured.Unstructured{{Object: object{"spec": object{"path": os.Args[2]}}}}
	seen := map[string]bool{}
	all := []object{}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, each := range build(repository, queue[0], state) {
			key := each.GetKind() + "/" + each.GetNamespace() + "/" + each.GetName()
			state.applied[key] = each.Object
			all = append(all, each.Object)
			if strings.HasPrefix(each.GetAPIVersion(), "kustomize.toolkit.fluxcd.io/") && !seen[key] {
				seen[key] = true
				queue = append(queue, each)
			}
		}
	}
	must(json.NewEncoder(os.Stdout).Encode(all))
}

func build(root string, kustomization unstructured.Unstructured, state cluster) []unstructured.Unstructured {
	path, _, _ := unstructured.NestedString(kustomization.Object, "spec", "path")
	folder := filepath.Join(root, path)
	action, err := kustomize.NewGenerator(root, kustomization).WriteFile(folder, kustomize.WithSaveOriginalKustomization())
	must(err)
	resources, err := kustomize.SecureBuild(root, folder, false)
	must(err)
	must(kustomize.CleanDirectory(folder, action))

	_, substitutes, _ := unstructured.NestedMap(kustomization.Object, "spec", "postBuild")
	var built []unstructured.Unstructured
	for _, resource := range resources.Resources() {
		if substitutes {
			_, err := kustomize.SubstituteVariables(context.Background(), state, kustomization, resource)
			must(err)
		}
		text, err := resource.MarshalJSON()
		must(err)
		var each unstructured.Unstructured
		must(each.UnmarshalJSON(text))
		for _, field := range []string{"labels", "annotations"} {
			common, _, _ := unstructured.NestedStringMap(kustomization.Object, "spec", "commonMetadata", field)
			for name, value := range common {
				must(unstructured.SetNestedField(each.Object, value, "metadata", field, name))
			}
		}
		built = append(built, each)
	}
	return built
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
