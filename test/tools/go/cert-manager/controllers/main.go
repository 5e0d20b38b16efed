// cert-manager's own controllers for self-signed and CA issuers, and its CA injector, in one process.
//
//	controllers KUBECONFIG FEATURE_GATES
//	controllers validate < OBJECT
//
// It stands for cert-manager's commands. They are modules of their own, which are not published and so cannot be pinned.
package main

import (
	"context"
	"log"
	"os"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/revisionmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
	"github.com/cert-manager/cert-manager/pkg/metrics"
	"github.com/cert-manager/cert-manager/pkg/util/feature"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	if os.Args[1] == "validate" {
		check(validate())
		return
	}
	ctx, kubeconfig := ctrl.SetupSignalHandler(), os.Args[1]
	check(feature.DefaultMutableFeatureGate.Set(os.Args[2]))
	ctrl.SetLogger(klog.Background())
	startControllers(ctx, kubeconfig)
	runInjector(ctx, kubeconfig)
}

func startControllers(ctx context.Context, kubeconfig string) {
	factory := must(controller.NewContextFactory(ctx, controller.ContextOptions{
		Kubeconfig:         kubeconfig,
		KubernetesAPIQPS:   200,
		KubernetesAPIBurst: 400,
		Clock:              clock.RealClock{},
		Metrics:            metrics.New(klog.Background(), clock.RealClock{}),
	}))
	for _, create := range controller.Known() {
		created := must(create(factory))
		go func() { check(created.Run(2, ctx)) }()
	}
	shared := must(factory.Build())
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())
}

func runInjector(ctx context.Context, kubeconfig string) {
	check(cmapi.AddToScheme(scheme.Scheme))
	config := must(clientcmd.BuildConfigFromFlags("", kubeconfig))
	config.UserAgent = "cert-manager-cainjector"
	manager := must(ctrl.NewManager(config, ctrl.Options{Metrics: server.Options{BindAddress: "0"}}))
	check(cainjector.RegisterAllInjectors(ctx, manager, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor:        map[string]bool{cainjector.ValidatingWebhookConfigurationName: true},
	}))
	check(manager.Start(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
