package purity

import "regexp"

var logPackage = regexp.MustCompile(`(^|/)([sgk]?log|logr|logrus|zap|zerolog|logging|logger|debug)(/v\d)?$`)

// IsLogger reports whether the package with this import path is, by its name, one
// that writes logs.
func IsLogger(importPath string) bool { return logPackage.MatchString(importPath) }
