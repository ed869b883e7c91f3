//go:build go1.21

package switches
