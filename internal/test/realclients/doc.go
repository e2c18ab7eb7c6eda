// Package realclients tests the sandbox, and Holdfast's judgement, with the tools that people really use.
package realclients
