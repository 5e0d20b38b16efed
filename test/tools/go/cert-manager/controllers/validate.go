package main

import (
	"errors"
	"io"
	"os"

	"github.com/cert-manager/cert-manager/internal/apis/certmanager"
	"github.com/cert-manager/cert-manager/internal/apis/certmanager/install"
	"github.com/cert-manager/cert-manager/internal/apis/certmanager/validation"
	admission "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// validate judges the Certificate or Issuer on standard input as cert-manager's webhook does. A warning fails too.
func validate() error {
	kinds := runtime.NewScheme()
	install.Install(kinds)
	decoder := serializer.NewCodecFactory(kinds, serializer.EnableStrict).UniversalDecoder()
	object := must(runtime.Decode(decoder, must(io.ReadAll(os.Stdin))))
	var judge func(*admission.AdmissionRequest, runtime.Object) (field.ErrorList, []string) = validation.ValidateIssuer
	if _, isCertificate := object.(*certmanager.Certificate); isCertificate {
		judge = validation.ValidateCertificate
	}
	problems, warnings := judge(&admission.AdmissionRequest{Operation: admission.Create}, object)
	var err error = problems.ToAggregate()
	for _, warning := range warnings {
		err = errors.Join(err, errors.New(warning))
	}
	return err
}
