{{/* Empty if it is off. The schema has then not checked ui, which may be of any shape. */}}
{{- define "kopiur.hasConsole" -}}
{{- if and (kindIs "map" .Values.ui) (eq (toString .Values.ui.enabled) "true") }}true{{ end -}}
{{- end -}}

{{- define "kopiur.consoleAccount" -}}
{{- .Values.ui.serviceAccount.name | default (printf "%s-ui" (include "kopiur.fullname" .)) -}}
{{- end -}}

{{/* Fails on values that would leave the console open to anyone, or of no use. */}}
{{- define "kopiur.checkConsole" -}}
{{- $ui := .Values.ui -}}
{{- $auth := $ui.auth -}}
{{- $anonymous := $auth.anonymous -}}
{{- $isKnative := eq $ui.hosting "knative" -}}
{{- if eq .Values.installScope "namespaced" }}{{ fail "ui.enabled needs installScope: cluster, since impersonation cannot be limited to a namespace. Use `kopiur console` instead." }}{{ end -}}
{{- if not (or $auth.userHeader $anonymous.enabled) }}{{ fail "The console would not know its user. Set ui.auth.userHeader, or ui.auth.anonymous.enabled." }}{{ end -}}
{{- if and (or $anonymous.enabled $anonymous.fallback) (not $anonymous.user) }}{{ fail "Set ui.auth.anonymous.user to the name under which anonymous requests are made." }}{{ end -}}
{{- range $key, $header := pick $auth "userHeader" "groupsHeader" "emailHeader" -}}
{{- if regexMatch "^((proxy-)?authorization|cookie|x-kopiur-proxy-token|impersonate-.*)$" (lower $header) }}{{ fail (printf "The console never reads %s as a name, since names are shown and logged. Set ui.auth.%s to another header." $header $key) }}{{ end -}}
{{- end -}}
{{- range append $anonymous.groups $anonymous.user | concat $auth.allowedGroups -}}
{{- if and (hasPrefix "system:" .) (ne . "system:authenticated") }}{{ fail (printf "The console never acts as %s. Remove it from ui.auth.anonymous and ui.auth.allowedGroups." .) }}{{ end -}}
{{- end -}}
{{- if and $auth.userHeader (not $auth.proxySecret.existingSecret) -}}
{{- if $isKnative }}{{ fail "On Knative, requests arrive through Knative's own pods. Set ui.auth.proxySecret.existingSecret." }}{{ end -}}
{{- if not $auth.acknowledgeNoProxySecret }}{{ fail "Whoever reaches the console could be any user. Set ui.auth.proxySecret.existingSecret, or ui.auth.acknowledgeNoProxySecret." }}{{ end -}}
{{- if ne $ui.service.type "ClusterIP" }}{{ fail "Without a proxy secret, ui.service.type must be ClusterIP. Or set ui.auth.proxySecret.existingSecret." }}{{ end -}}
{{- end -}}
{{- if and $ui.rbac.bindings (not $ui.rbac.userRoles) }}{{ fail "ui.rbac.bindings has no roles to bind. Set ui.rbac.userRoles." }}{{ end -}}
{{- $passed := concat $auth.allowedGroups $anonymous.groups (list "system:authenticated") -}}
{{- range $ui.rbac.bindings -}}
{{- if not (or .groups .users) }}{{ fail "An entry of ui.rbac.bindings binds nobody. Give it groups or users." }}{{ end -}}
{{- range .groups -}}
{{- if and $auth.allowedGroups (not (has . $passed)) }}{{ fail (printf "The group %s is bound, but would be dropped. Add it to ui.auth.allowedGroups." .) }}{{ end -}}
{{- end -}}
{{- end -}}
{{- if and $ui.networkPolicy.enabled (not $ui.networkPolicy.proxySelector) }}{{ fail "Nothing could reach the console. Set ui.networkPolicy.proxySelector." }}{{ end -}}
{{- if and $ui.rbac.execPolicy.enabled (not $ui.rbac.execPolicy.subjects) }}{{ fail "The exec policy would limit nobody. Set ui.rbac.execPolicy.subjects." }}{{ end -}}
{{- if $isKnative -}}
{{- $unusable := dict "tls.existingSecret" $ui.tls.existingSecret "serviceMonitor" $ui.serviceMonitor.enabled "networkPolicy" $ui.networkPolicy.enabled "podDisruptionBudget" $ui.podDisruptionBudget.enabled "service.type" (ne $ui.service.type "ClusterIP") "livenessProbe" $ui.livenessProbe "readinessProbe" $ui.readinessProbe "serviceAccount.automount" (not $ui.serviceAccount.automount) -}}
{{- range $key, $isSet := $unusable }}{{ if $isSet }}{{ fail (printf "ui.%s has no effect on Knative. Unset it, or set ui.hosting to standalone." $key) }}{{ end }}{{ end -}}
{{- else if eq (int $ui.port) (int $ui.opsPort) }}{{ fail "ui.port and ui.opsPort are the same. Change one of them." -}}
{{- end -}}
{{- end -}}

{{/* What the console's container has in both kinds of hosting. */}}
{{- define "kopiur.consoleContainer" -}}
{{- $ui := .Values.ui -}}
{{- $limits := merge (pick $ui.limits "maxManifestBytes" "snapshotListCap") $ui.session $ui.download -}}
{{- $settings := dict "namespace" .Release.Namespace "port" $ui.port "auth" (omit $ui.auth "proxySecret") "limits" $limits "logging" (include "kopiur.logging" . | fromJson) -}}
{{- if eq $ui.hosting "standalone" }}{{ $_ := set $settings "opsPort" $ui.opsPort }}{{ end -}}
{{- if $ui.tls.existingSecret }}{{ $_ := set $settings "tls" (dict "cert" "/tls/tls.crt" "key" "/tls/tls.key") }}{{ end -}}
name: ui
image: {{ include "kopiur.image" (list . $ui.image) | quote }}
imagePullPolicy: {{ ($ui.image).pullPolicy | default .Values.image.pullPolicy }}
command: [node, /app/dist/console/hosted.js]
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml $ui.resources | nindent 2 }}
env:
  - name: KOPIUR_UI_SETTINGS
    value: {{ toJson $settings | replace "$" "$$" | quote }}
  {{- with $ui.auth.proxySecret.existingSecret }}
  - name: KOPIUR_UI_PROXY_TOKEN
    valueFrom:
      secretKeyRef:
        name: {{ quote . }}
        key: {{ quote $ui.auth.proxySecret.key }}
  {{- end }}
  {{- with $ui.extraEnv }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
