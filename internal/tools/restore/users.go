package restore

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// moved is what a child of the lost instance is called in the new one.
func (j *job) moved(child resource.Ref) resource.Ref {
	moved := j.target.Child(child.Kind, child.Name)
	moved.Host = child.Host
	return moved
}

// addUsers creates the users that the copy lacks, and looks for those that it should not have.
func (j *job) addUsers(ctx context.Context) error {
	for _, child := range j.way.Children {
		if child.Kind.Definition().Account && !slices.Contains(j.suspects, child.Ref) {
			if err := j.addUser(ctx, child.Ref); err != nil {
				return err
			}
		}
	}
	root, err := j.service().Get(ctx, j.target)
	if err != nil {
		return err
	}
	children, err := j.service().Children(ctx, root)
	j.inCopy = nil
	for _, live := range children {
		user := j.Ref.Child(live.Ref.Kind, live.Ref.Name)
		user.Host = live.Ref.Host
		isIt := func(old resource.Ref) bool { return live.Names(live.Ref, j.moved(old)) }
		known := slices.ContainsFunc(j.way.Children, func(child forecast.Child) bool { return isIt(child.Ref) })
		// One that was made just before the deletion may never have been listed.
		if user.Kind.Definition().Account && !known && !user.IsBuiltIn(root.Raw) && j.past.AddedByDeleter(user, time.Time{}, j.past.At) {
			j.suspect(user)
		}
		if slices.ContainsFunc(j.suspects, isIt) {
			j.inCopy = append(j.inCopy, user)
		}
	}
	return err
}

func (j *job) addUser(ctx context.Context, lost resource.Ref) error {
	for user := j.moved(lost); ; {
		root, rootErr := j.find(ctx, j.target)
		live, err := j.find(ctx, user)
		if err = cmp.Or(rootErr, err); err != nil || live != nil || user.IsBuiltIn(root.Raw) {
			return err
		}
		write := creation(user, user.DiffTarget().Rebuilt(j.configs[lost]), root)
		if write.Password, err = j.password(ctx, lost); err != nil {
			return err
		}
		sent, err := j.send(ctx, write)
		if err != nil {
			return err
		}
		if sent {
			j.warnf("%s was not in the copy, and has been created without its grants.", user)
			if j.secretOf(lost) == password.Random {
				j.needPasswords = append(j.needPasswords, user)
			}
			return nil
		}
	}
}

// secretOf is where a lost user's new password comes from: a secret's version, password.Random, or nowhere.
func (j *job) secretOf(lost resource.Ref) string {
	if !lost.Kind.Definition().Account {
		return ""
	}
	status := j.way.Status
	for _, child := range j.way.Children {
		if child.Ref == lost {
			status = child.Status
		}
	}
	for _, doc := range j.family.Documents {
		if doc.Desired != nil && doc.Desired.PasswordSecret != "" && status.Names(status.Ref, doc.Target) {
			return doc.Desired.PasswordSecret
		}
	}
	return password.Default(&resource.Desired{Ref: lost, Spec: status.LastConfig(status.LastDeleted())})
}

func (j *job) password(ctx context.Context, lost resource.Ref) (string, error) {
	switch secret := j.secretOf(lost); secret {
	case "":
		return "", nil
	case password.Random:
		return password.Throwaway(rand.Text()), nil
	default:
		value, err := j.Secrets.Access(ctx, secret)
		if err != nil {
			return "", fmt.Errorf("cannot read the password of %s from %s: %w", lost, secret, err)
		}
		return value, nil
	}
}
